import { type PackedContent, withRefresh } from '../../model/index.js';
import { robotsAgents } from '../../policy/index.js';
import {
  type ConverterOutput,
  MAX_LINKS,
  matchesPagePatterns,
  maxDocumentBytes,
  tooLong,
} from '../converters/converter.js';
import type { ExtractSettings, Source } from '../extraction.js';
import { chooseContent } from './choose-content.js';
import { MAX_DEPTH } from './codes.js';
import { decodePage } from './decode.js';
import { readDirectives } from './directives.js';
import { findEdges } from './edges.js';
import { findLandmarks } from './landmarks.js';
import { LinkResolver } from './link-resolver.js';
import { listLinks, readLinks } from './links.js';
import { asShown, readMetadata } from './metadata.js';
import { hasPasswordField } from './password-field.js';
import { render } from './render.js';
import { scanPage } from './scanner.js';
import { findSections } from './sections.js';
import { SelectorMatcher } from './selectors.js';
import { isShell } from './shell.js';

const XHTML = 'application/xhtml+xml';

/** Reads an HTML page's content, metadata and links. Throws if browsers refuse its encoding or the result is too long. */
export function readHtml(source: Source, settings: ExtractSettings): ConverterOutput<PackedContent> {
  const { html, encoding } = decodePage(source);
  const isXhtml = source.contentType?.trim().toLowerCase().startsWith(XHTML) ?? false;
  const tree = scanPage(html, isXhtml);
  const landmarks = findLandmarks(tree);
  const resolver = new LinkResolver(tree, source.url, landmarks.baseHref, encoding);
  const agents = robotsAgents(settings);
  const { later, noindex, nofollow, refresh } = readDirectives(tree, landmarks.metas, agents, resolver, source.url);
  const { links, actionLinks, canonical, tooMany } = readLinks(tree, resolver);
  if (later && !tooMany && !links.includes(later)) links.push(later);
  const metadata = readMetadata(tree, landmarks, source.url);
  const selectors = new SelectorMatcher(tree);
  if (Object.keys(settings.fields).length) metadata.data.fields = selectors.fields(settings.fields);
  const chosen = chooseContent(tree, settings, selectors, metadata);
  // Nested quotations and lists repeat their marks on every line, so a small page could fill any amount of memory.
  const { text, markdown } = render(tree, chosen, (units) => {
    if (units > maxDocumentBytes(settings)) throw tooLong(settings);
  });
  const linkList = listLinks(tree, resolver);
  const sections = findSections(tree);
  const edges = chosen.byUser ? undefined : findEdges(tree, chosen);
  const { title, language, author, publishedAt } = asShown(tree, landmarks, metadata, source.url, text);
  const { description, type, data } = metadata;
  const contentType = isXhtml ? XHTML : 'text/html';

  const warnings: string[] = [];
  if (tooMany) warnings.push(`only the first ${MAX_LINKS.toLocaleString('en')} links were read`);
  if (resolver.exhausted) warnings.push('the links were too long in all, so the last were not read');
  if (tree.tooDeep) warnings.push(`elements nested more than ${MAX_DEPTH} deep were flattened`);
  return {
    content: { title, text, markdown, description, language, contentType, type, author, publishedAt, data, sections },
    edges,
    characters: html.length,
    links,
    linkList: later ? withRefresh(linkList, later) : linkList,
    actionLinks,
    canonical,
    noindex,
    nofollow,
    refresh,
    matchesPagePatterns: matchesPagePatterns(html, settings),
    shell: !refresh && isShell(tree, landmarks.scripts, text),
    passwordField: hasPasswordField(tree, text),
    warnings,
  };
}
