/*
 * Pure decisions about a crawl: scope, traps, robots rules, pacing, host health, revisits, what an answer means, and
 * incidents. Nothing here does I/O, and the time is always a parameter.
 */

export { actionInUrl, isActionLabel } from './action-links.js';
export * from './address.js';
export { type Answer, classifyAnswer, type Decision, SHORT, sameAnswer, textChange, VERY_SHORT } from './answers.js';
export { isLimited, nextRoundAt, openLanes, pageBudget, roundLimit, sessionBudget } from './budget.js';
export { timeLeft } from './estimate.js';
export * from './families.js';
export { HostHealth } from './host-health.js';
export * from './incidents.js';
export * from './lastmod.js';
export { lostText } from './lost-text.js';
export * from './near-duplicates.js';
export { featuresOf, type Novelty, noveltyOf, SeenFeatures } from './novelty.js';
export { compilePattern, patternProblem } from './patterns.js';
export { classifyByPhrase } from './phrases.js';
export * from './radical-changes.js';
export * from './replies.js';
export { revisitInterval, updateChangeHistory } from './revisit.js';
export { MAX_ROBOTS_BYTES, parseRobots, type Robots, sitemapUrls } from './robots.js';
export { robotsAgents } from './robots-agent.js';
export { robotsTag } from './robots-tag.js';
export { isLinkCheck, Rules } from './rules.js';
export { isNarrower, sameDomain, scopeProbes, scopeRoots, siteOf, siteRoots, trustRoot } from './scope.js';
export { findTemplate } from './site-template.js';
export { isLikeMadeUp, type MadeUpAnswer, madeUpUrl, quotesItsPath, type Suspicion, type Wording } from './soft-404.js';
export { templateBlocks } from './template-blocks.js';
export { Throttle } from './throttle.js';
export { findTrap } from './traps.js';
export { MARKDOWN_LINK } from './words.js';
