import { X509Certificate } from 'node:crypto';
import { asBuffer, parseWebUrl } from '../../model/index.js';
import { PEM } from '../tls-client.js';

const MAX_PER_FILE = 10;
/** A certificate is a long DER sequence that begins with another, and nothing else in a PKCS #7 bundle looks like that. */
const DER_START = /0\x82(?=..0[\x81\x82])/gs;

export function parseCertificates(encoded: (string | Buffer)[]): X509Certificate[] {
  return encoded.flatMap((one) => {
    try {
      return new X509Certificate(one);
    } catch {
      return [];
    }
  });
}

/** Authorities publish a certificate in DER, in PEM or in a PKCS #7 bundle, and often under a wrong content type. */
export function certificatesInFile(file: Uint8Array): X509Certificate[] {
  const bytes = asBuffer(file);
  const text = bytes.toString('latin1');
  const found = text.match(PEM) ?? [...text.matchAll(DER_START)].map(({ index }) => bytes.subarray(index));
  return parseCertificates(found.slice(0, MAX_PER_FILE));
}

/** Returns the web addresses at which a certificate says that its issuer's can be found (RFC 5280, 4.2.2.1). */
export const issuerUrlsOf = (certificate: X509Certificate): string[] =>
  (certificate.toLegacyObject().infoAccess?.['CA Issuers - URI'] ?? []).flatMap((url) => parseWebUrl(url)?.href ?? []);

export function isSignedBy(certificate: X509Certificate, issuer: X509Certificate): boolean {
  try {
    return certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);
  } catch {
    // The issuer's key is damaged or of an unknown kind.
    return false;
  }
}

/** OpenSSL takes a certificate that names itself as its issuer for a root, without checking its signature. */
export const isIntermediate = (certificate: X509Certificate): boolean =>
  certificate.ca && certificate.subject !== certificate.issuer && !certificate.checkIssued(certificate);
