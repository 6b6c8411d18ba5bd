FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/cli/main.js /usr/local/bin/seine && install -d -o node -g node /var/lib/seine
USER node
# Collections go to seine-data in this folder, unless SEINE_DATABASE is set.
WORKDIR /var/lib/seine
# The key for the secrets of PostgreSQL collections must outlive the container.
ENV XDG_STATE_HOME=/var/lib/seine/.state
VOLUME /var/lib/seine
EXPOSE 7346
ENTRYPOINT ["seine"]
CMD ["serve", "--host", "0.0.0.0"]
