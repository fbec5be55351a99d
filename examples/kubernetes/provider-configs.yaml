# The secret in msiEndpoint picks the identity.
---
apiVersion: azure.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: team-a}
spec:
  credentials: {source: UserAssignedManagedIdentity}
  msiEndpoint: http://127.0.0.1:8411/token/${TEAM_A_SECRET}
  tenantID: ${TENANT_ID}
  clientID: ${TEAM_A_CLIENT_ID}
  subscriptionID: ${SUBSCRIPTION_ID}
---
apiVersion: azure.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: team-b}
spec:
  credentials: {source: UserAssignedManagedIdentity}
  msiEndpoint: http://127.0.0.1:8411/token/${TEAM_B_SECRET}
  tenantID: ${TENANT_ID}
  clientID: ${TEAM_B_CLIENT_ID}
  subscriptionID: ${SUBSCRIPTION_ID}
