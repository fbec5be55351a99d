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

// A public client, whose person consents to two scopes as soon as a device code exists.
function deviceProvider(base) {
  const [resource, scope] = ["api://default", "api://orders/.default api://billing/.default"];
  const device = new Provider(origin, {
    routes: { token: `${base}/token`, device_authorization: `${base}/devicecode` },
    clients: [
      {
        ...common,
        client_id: "public",
        grant_types: ["urn:ietf:params:oauth:grant-type:device_code", "refresh_token"],
        token_endpoint_auth_method: "none",
      },
    ],
    features: {
      deviceFlow: { enabled: true },
      devInteractions: { enabled: false },
      resourceIndicators: {
        defaultResource: () => resource,
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope, accessTokenFormat: "jwt" }),
      },
    },
  });
  device.on("device_authorization.success", async (context) => {
    const grant = new device.Grant({ accountId: "ada", clientId: "public" });
    grant.addOIDCScope("offline_access");
    grant.addResourceScope(resource, scope);
    const consent = { accountId: "ada", grantId: await grant.save(), resource, scope: `${scope} offline_access` };
    await Object.assign(context.oidc.entities.DeviceCode, consent).save();
  });
  return device.callback();
}

const entra = provider("/tenant-a/oauth2/v2.0/token", "PS256");
const adfs = provider("/adfs/oauth2/token", "RS256");
const byTenant = { adfs, people: deviceProvider("/people/oauth2/v2.0") };
server.on("request", (request, reply) => (byTenant[request.url.split("/")[1]] ?? entra)(request, reply));
process.stdin.on("end", () => process.exit()).resume();
console.log(origin);
