import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { isIP, type Socket } from 'node:net';
import type { DetailedPeerCertificate, SecureContext, TLSSocket } from 'node:tls';
import { errorCode, UsageError } from '../model/index.js';
import { FetchError, tlsFailure } from './fetch-error.js';

/** This OpenSSL option allows servers that predate RFC 5746, which browsers still talk to. */
const LEGACY_SERVER_CONNECT = 4;
const MISSING_ISSUER = ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY'];
export const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

const certificatesIn = (path: string): string[] => readFileSync(path, 'utf8').match(PEM) ?? [];

function readAuthorities(path: string): string[] {
  const refuse = (problem: string) => new UsageError(`caFile: ${path} ${problem}`, 'caFile');
  let certificates: string[];
  try {
    certificates = certificatesIn(path);
  } catch (error) {
    throw refuse(`cannot be read (${errorCode(error)}); give the path of a PEM file`);
  }
  if (certificates.length === 0) {
    throw refuse('holds no PEM certificate; convert a DER file with: openssl x509 -inform der -in FILE -out ca.pem');
  }
  const { X509Certificate } = process.getBuiltinModule('node:crypto');
  try {
    return certificates.map((pem) => new X509Certificate(pem.replace(/^[ \t]+/gm, '')).toString());
  } catch {
    throw refuse('holds a damaged certificate; export it again');
  }
}

/** An explicit list of authorities replaces Node's defaults, so the defaults must be added to it. */
function defaultAuthorities(tls: typeof import('node:tls')): string[] {
  if (tls.getCACertificates) return tls.getCACertificates('default');
  try {
    return [...tls.rootCertificates, ...certificatesIn(process.env.NODE_EXTRA_CA_CERTS ?? '')];
  } catch {
    return [...tls.rootCertificates];
  }
}

/** The server's certificates lead to no authority, which may be only because it has left one of them out. */
export class IncompleteChain extends FetchError {
  /** The server's own certificate comes first, and each is followed by its issuer. None has been verified. */
  readonly certificates: Buffer[] = [];

  constructor({ verdict }: FetchError, leaf: DetailedPeerCertificate) {
    super(verdict.outcome, verdict.detail);
    for (let at = leaf; at?.raw && !this.certificates.includes(at.raw); at = at.issuerCertificate)
      this.certificates.push(at.raw);
  }
}

function verificationFailure(secured: TLSSocket, host: string): FetchError {
  const code = String(secured.authorizationError);
  const leaf = secured.getPeerCertificate(true);
  const wrongName =
    code === 'ERR_TLS_CERT_ALTNAME_INVALID' && process.getBuiltinModule('node:tls').checkServerIdentity(host, leaf);
  const reason = `the certificate was refused (${code.toLowerCase().replaceAll('_', ' ')})`;
  const failure = tlsFailure(wrongName || Object.assign(new Error(reason), { code }), host);
  return MISSING_ISSUER.includes(code) ? new IncompleteChain(failure, leaf) : failure;
}

interface SecureOptions {
  offersHttp2?: boolean;
  /** It comes from `contextWith`, for a server that leaves out its intermediate certificates. */
  context?: SecureContext | undefined;
}

/** Starts TLS on open sockets. They share one context, because building a context parses every root certificate. */
export class TlsClient {
  readonly #added: string[] | undefined;
  #context: SecureContext | undefined;

  constructor(caFile: string | null) {
    this.#added = caFile ? readAuthorities(caFile) : undefined;
  }

  /** Lists every trusted certificate as PEM. */
  authorities(): string[] {
    return [...defaultAuthorities(process.getBuiltinModule('node:tls')), ...(this.#added ?? [])];
  }

  /**
   * OpenSSL uses the intermediates to build a chain, which must still end at a self-signed authority. So none of them may
   * be self-signed, or it would become one.
   */
  contextWith(intermediates: string[]): SecureContext {
    return process.getBuiltinModule('node:tls').createSecureContext({
      ca: this.#added || intermediates.length > 0 ? [...this.authorities(), ...intermediates] : undefined,
      secureOptions: LEGACY_SERVER_CONNECT,
    });
  }

  /** Returns a socket only once its server is verified. Nothing is ever written to any other. */
  async secure(
    socket: Socket,
    host: string,
    track: (socket: Socket) => void,
    { offersHttp2, context }: SecureOptions = {},
  ): Promise<Socket> {
    this.#context ??= this.contextWith([]);
    let secured: TLSSocket;
    try {
      secured = process.getBuiltinModule('node:tls').connect({
        socket,
        host,
        servername: isIP(host) ? undefined : host,
        secureContext: context ?? this.#context,
        ALPNProtocols: offersHttp2 ? ['h2', 'http/1.1'] : ['http/1.1'],
        // Node verifies all the same. Its verdict is enforced below, because its own refusal discards the certificates.
        rejectUnauthorized: false,
      });
      track(secured);
      await once(secured, 'secureConnect');
    } catch (error) {
      throw tlsFailure(error, host);
    }
    if (secured.authorized) return secured;
    const failure = verificationFailure(secured, host);
    secured.destroy();
    throw failure;
  }
}
