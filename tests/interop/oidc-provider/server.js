// oidc-provider at Entra's token path and at AD FS's. It prints its URL, and ends with its stdin.
// Usage: node server.js TLS_PEM APP_PEM, with the clients' secret in CLIENT_SECRET.

import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

import Provider from "oidc-provider";

const [tls, app] = process.argv.slice(2).map((path) => readFileSync(path));
const server = createServer({ key: tls, cert: tls }).listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `https://127.0.0.1:${server.address().port}`;

const common = { grant_types: ["client_credentials"], response_types: [], redirect_uris: [] };
const jwks = { keys: [new X509Certificate(app).publicKey.export({ format: "jwk" })] };

function provider(token, algorithm) {
  return new Provider(origin, {
    routes: { token },
    clients: [
      {
        ...common,
        client_id: "with-secret",
        client_secret: process.env.CLIENT_SECRET,
        token_endpoint_auth_method: "client_secret_post",
      },
      {
        ...common,
        client_id: "with-certificate",
        jwks,
        token_endpoint_auth_method: "private_key_jwt",
        token_endpoint_auth_signing_alg: algorithm,
      },
    ],
    features: {
      clientCredentials: { enabled: true },
      devInteractions: { enabled: false },
      resourceIndicators: {
        // AD FS's requests name a resource. Entra's name only a scope.
        defaultResource: () => "api://default",
        getResourceServerInfo: () => ({ scope: "api://orders/.default", accessTokenFormat: "jwt" }),
      },
    },
    ttl: { ClientCredentials: 3600 },
  }).callback();
}

const entra = provider("/tenant-a/oauth2/v2.0/token", "PS256");
const adfs = provider("/adfs/oauth2/token", "RS256");
server.on("request", (request, reply) => (request.url.startsWith("/adfs/") ? adfs : entra)(request, reply));
process.stdin.on("end", () => process.exit()).resume();
console.log(origin);
