import { count, limit, optionalText, setting, webhook } from './builders.js';

export const sessionsSettings = {
  sessionUrls: setting(count().default(10_000), 'URLs in one session.'),
  sessionUrlsPerHost: setting(limit(), 'URLs of one host in one session.'),
  sessionHosts: setting(limit(), 'Hosts that are crawled at once.'),
  maxSessions: setting(limit(), 'Stop after this many sessions in a run. 1 is "once".'),
  indexBuffer: setting(count(1, 100_000).default(200), 'The most documents in one commit.'),
  sessionWebhook: setting(webhook(), 'Told when a session ends.', 'secret'),
  sessionCommand: setting(
    optionalText(),
    "A shell command to run after each session, with the session's statistics as JSON on its input.",
    'operator-only',
  ),
};
