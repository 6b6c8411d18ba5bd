import { element, XML_DECLARATION } from '../../files/index.js';

/** Watson Explorer's attributes. What Seine adds to the status is in its JSON only. */
const ATTRIBUTES = `from-cache version id stopping-time expected-stop-time time host n-input n-output n-errors
  n-error-rows n-http-errors n-http-location n-filtered n-robots n-pending n-pending-internal n-awaiting-gate
  n-awaiting-input n-offline-queue n-awaiting-index-input n-awaiting-index-reply conversion-time n-sub n-bytes
  n-dl-bytes n-redirect n-duplicates n-deleted n-cache-complete converted-size elapsed this-elapsed upgrade-schema
  sanitize-rebase request-rebase copy-rebase receive-rebase resume complete idle final performing-vacuum error
  config-md5 service-status`.split(/\s+/);

/** The children in their order. A container also names the element that each of its items becomes. */
const CHILDREN: [name: string, each?: string][] = [
  ['converter-timings', 'converter-timing'],
  ['crawl-thread'],
  ['crawl-remote-status'],
  ['crawl-client-status'],
  ['crawler-status'],
  ['crawl-hops-output', 'crawl-hop'],
  ['crawl-hops-input', 'crawl-hop'],
  ['queues', 'queue'],
  ['crawl-remote-all-status'],
];

type Node = Record<string, unknown>;

const nodesOf = (value: unknown): Node[] =>
  [value].flat().filter((one): one is Node => typeof one === 'object' && one !== null);

function childrenOf(node: Node): string[] {
  return CHILDREN.flatMap(([name, each]) => {
    if (node[name] === undefined) return [];
    const children = nodesOf(node[name]).map((child) => write(each ?? name, child));
    return each ? element(name, {}, children) : children;
  });
}

function write(name: string, node: Node): string {
  const attributes = name === 'crawler-status' ? Object.fromEntries(ATTRIBUTES.map((key) => [key, node[key]])) : node;
  return element(name, attributes, childrenOf(node));
}

/** The `crawler-status` document, made from the status's JSON form. */
export const statusXml = (status: Node): string => `${XML_DECLARATION}${write('crawler-status', status)}\n`;
