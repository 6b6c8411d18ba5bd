import fc from 'fast-check';
import { html, links, redirect, respond, startSite, text } from '../support/site.js';
import { validated } from '../support/validated-page.js';

/** A site that changes at random, and knows which of its pages a crawler may index. */
export async function startChangingSite(seed) {
  const rolls = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 20_000 });
  const roll = (sides) => rolls.pop() % sides;
  const pages = new Map();
  const disallowed = new Set();
  const words = [];
  const anyPath = () => `/p/${roll(pages.size)}/`;
  const written = (extra = {}) => ({ word: words[words.push(`word${words.length}x`) - 1], noise: 0, ...extra });
  const leadsTo = (from, path, steps = 0) =>
    from === path || steps > 3 || (pages.get(from).to !== undefined && leadsTo(pages.get(from).to, path, steps + 1));

  const EDITS = [
    () => written(),
    () => written(),
    (path) => ({ ...pages.get(path), noise: roll(1000) }),
    () => ({ status: roll(2) ? 404 : 410 }),
    () => written({ noindex: true }),
    () => written({ canonical: anyPath() }),
    (path, other = anyPath()) => (leadsTo(other, path) ? written() : { to: other, status: roll(2) ? 301 : 302 }),
    ...Array(2).fill((_, other = pages.get(anyPath())) => (other.word ? { ...other } : written())),
  ];
  const bodyOf = ({ word, noise, noindex, canonical }) =>
    html(
      word,
      `<!-- ${noise} -->`,
      `${noindex ? '<meta name="robots" content="noindex">' : ''}${canonical ? `<link rel="canonical" href="${canonical}">` : ''}`,
    );

  const model = {
    words,
    roll,
    /** Only these are linked, so that most pages outlive every link to them. */
    linked: [],
    failing: new Set(),
    onRequest: () => {},
    add(count) {
      for (let i = 0; i < count; i++) {
        const path = `/p/${pages.size}/`;
        pages.set(path, written());
        model.linked.push(path);
      }
    },
    edit(count) {
      for (let i = 0; i < count; i++) {
        const path = anyPath();
        pages.set(path, EDITS[roll(EDITS.length)](path));
      }
      if (!roll(3)) disallowed.add(anyPath());
      if (!roll(4)) disallowed.clear();
    },
    breakDown() {
      const all = !roll(3);
      model.failing = new Set([...pages.keys()].filter((path) => (all || !roll(3)) && !disallowed.has(path)));
    },
    /** The pages that may be indexed, unless another stands in for them. */
    candidates: () =>
      new Map([...pages].filter(([path, { word, noindex }]) => word && !noindex && !disallowed.has(path))),
  };

  function routeFor(path) {
    if (path === '/') return validated(html('home', links(...model.linked), '<meta name="robots" content="noindex">'));
    if (model.failing.has(path)) return path.length % 2 ? respond(500) : ({ socket }) => socket.destroy();
    const page = pages.get(path);
    if (!page) return respond(404);
    if (page.to) return redirect(page.to, page.status);
    return page.word ? validated(bodyOf(page)) : respond(page.status);
  }
  const site = await startSite({
    '/robots.txt': (...exchange) =>
      text(`User-agent: *\n${[...disallowed].map((path) => `Disallow: ${path}\n`).join('')}`)(...exchange),
    '*'(request, response) {
      model.onRequest();
      routeFor(request.url)(request, response);
    },
  });
  return { site, model };
}
