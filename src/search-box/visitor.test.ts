import { expect, test } from 'vitest';
import { visitorOf } from './visitor.js';

// These addresses are only parsed. The ranges for documentation cannot serve, because they are not public.
test.each([
  ['a public peer, whatever it claims', '11.0.0.1', '12.0.0.1', '11.0.0.1'],
  ["the address that the operator's proxy saw", '127.0.0.1', '12.0.0.1, 11.0.0.1', '11.0.0.1'],
  ['the address behind two proxies', '::ffff:10.0.0.2', '11.0.0.1:5123, 10.0.0.1', '11.0.0.1'],
  ['the proxy, if its header is malformed', '10.0.0.2', 'unknown', '10.0.0.2'],
])('the visitor is %s', (_name, peer, forwardedFor, expected) => {
  expect(visitorOf(peer, forwardedFor)).toBe(expected);
});

test('an IPv6 visitor is its /64', () => {
  expect(visitorOf('2001:db8:0:1::1')).toBe(visitorOf('2001:db8:0:1:ffff::2'));
  expect(visitorOf('2001:db8:0:1::1')).not.toBe(visitorOf('2001:db8:0:2::1'));
});
