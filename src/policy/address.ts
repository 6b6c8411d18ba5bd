import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

/** These IPv6 prefixes embed an IPv4 address, whose four bytes start at the given offset. */
const IPV4_IN_IPV6: [Range, number][] = [
  [ipaddr.parseCIDR('::ffff:0:0/96'), 12],
  [ipaddr.parseCIDR('::ffff:0:0:0/96'), 12],
  [ipaddr.parseCIDR('64:ff9b::/96'), 12],
  [ipaddr.parseCIDR('2002::/16'), 2],
];
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

const within = (address: Address, [base, bits]: Range) => address.kind() === base.kind() && address.match(base, bits);

/** Returns the embedded IPv4 address if there is one, because packets end up there. */
function destination(address: Address): Address {
  const offset = IPV4_IN_IPV6.find(([range]) => within(address, range))?.[1];
  return offset === undefined ? address : ipaddr.fromByteArray(address.toByteArray().slice(offset, offset + 4));
}

/** Classifies a non-public address, and returns undefined for a public one. Invalid text counts as reserved, to be safe. */
export function privateKind(text: string): 'loopback' | 'link-local' | 'private' | 'reserved' | undefined {
  if (!ipaddr.isValid(text)) return 'reserved';
  const address = destination(ipaddr.parse(text));
  switch (address.range()) {
    case 'unicast':
      return address.kind() === 'ipv4' || within(address, GLOBAL_IPV6) ? undefined : 'reserved';
    case 'loopback':
      return 'loopback';
    case 'linkLocal':
      return 'link-local';
    case 'private':
    case 'uniqueLocal':
    case 'carrierGradeNat':
      return 'private';
    default:
      return 'reserved';
  }
}

/** The message must end with the address, because `refusedAddress` reads it back. */
export function addressRefusal(name: string, address: string): string {
  const subject = address === name ? `${name} is` : `${name} is at ${address},`;
  return `${subject} a ${privateKind(address)} address; to reach it, pass --allow-private ${address}`;
}

export const refusedAddress = (refusal: string): string => refusal.slice(refusal.lastIndexOf(' ') + 1);

export const isLocalName = (name: string): boolean =>
  !name.includes('.') || /\.(localhost|local|localdomain|internal|intranet|lan|home|corp|home\.arpa)$/.test(name);

/** Resolvers and sockets take a host without its brackets and its final dot. */
export const bareHost = (hostname: string): string => hostname.replace(/^\[|\]$|\.$/g, '').toLowerCase();

function parseRange(text: string): Range | undefined {
  const [, host = '', length] = /^\[?([^/[\]]+)\]?(?:\/(\d{1,3}))?$/.exec(text.trim()) ?? [];
  // Short and octal forms are refused, because 10/8 would be read as 0.0.0.10/8.
  if (!ipaddr.IPv4.isValidFourPartDecimal(host) && !ipaddr.IPv6.isValid(host)) return undefined;
  const base = ipaddr.parse(host);
  const maxBits = base.kind() === 'ipv4' ? 32 : 128;
  const bits = length === undefined ? maxBits : Number(length);
  return bits <= maxBits ? [base, bits] : undefined;
}

export function rangeProblem(range: string): string | undefined {
  if (parseRange(range)) return undefined;
  return `"${range}" is not an IP address or range; write it like 10.0.0.0/8, 192.168.1.20 or fd00::/8`;
}

/** A range that `rangeProblem` refuses matches nothing. */
export function rangeMatcher(texts: string[]): (address: string) => boolean {
  const ranges = texts.map(parseRange).filter((range) => range !== undefined);
  return (text) => {
    if (ranges.length === 0 || !ipaddr.isValid(text)) return false;
    const written = ipaddr.parse(text);
    const reached = destination(written);
    return ranges.some((range) => within(written, range) || within(reached, range));
  };
}
