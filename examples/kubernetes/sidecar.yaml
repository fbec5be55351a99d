---
# The identities that the sidecar serves: one for each tenant.
apiVersion: v1
kind: ConfigMap
metadata: {name: aztoken-identities, namespace: crossplane-system}
data:
  identities.yaml: |
    name: team-a
    service_account: team-a/azure
    tenant_id: ${TENANT_ID}
    client_id: ${TEAM_A_CLIENT_ID}
    ---
    name: team-b
    service_account: team-b/azure
    tenant_id: ${TENANT_ID}
    client_id: ${TEAM_B_CLIENT_ID}
---
# What a ProviderConfig must know to be served as each of them.
apiVersion: v1
kind: Secret
metadata: {name: aztoken-secrets, namespace: crossplane-system}
stringData:
  secrets.json: |
    {
      "version": 1,
      "identities": {
        "team-a": {"secret": "${TEAM_A_SECRET}"},
        "team-b": {"secret": "${TEAM_B_SECRET}"}
      }
    }
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata: {name: aztoken}
spec:
  # A fixed name, for the bindings in tenants.yaml.
  serviceAccountTemplate:
    metadata: {name: provider-azure}
  deploymentTemplate:
    spec:
      selector: {}
      template:
        spec:
          securityContext: {runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000, fsGroup: 2000}
          containers:
            - name: package-runtime # the provider, which Crossplane fills in
          initContainers:
            - name: aztoken
              image: ${IMAGE}
              restartPolicy: Always # a sidecar: it starts before the provider and stops after it
              args:
                - serve
                - --config=/etc/aztoken/identities/identities.yaml
                - --secret-file=/etc/aztoken/secrets/secrets.json
                - --listen=127.0.0.1:8411
                - --status-listen=0.0.0.0:8412
              startupProbe:
                httpGet: {path: /healthz, port: 8412}
                periodSeconds: 1
                failureThreshold: 30
              livenessProbe:
                httpGet: {path: /healthz, port: 8412}
              resources:
                requests: {cpu: 10m, memory: 16Mi}
                limits: {memory: 64Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: aztoken-identities, mountPath: /etc/aztoken/identities, readOnly: true}
                - {name: aztoken-secrets, mountPath: /etc/aztoken/secrets, readOnly: true}
          volumes:
            - name: aztoken-identities
              configMap: {name: aztoken-identities}
            - name: aztoken-secrets
              secret: {secretName: aztoken-secrets, defaultMode: 0440}
