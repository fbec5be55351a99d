# For each tenant: a service account, and the provider's right to create tokens for it alone.
---
apiVersion: v1
kind: Namespace
metadata: {name: team-a}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: azure, namespace: team-a}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: azure-token, namespace: team-a}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [azure]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: azure-token, namespace: team-a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: azure-token}
subjects:
  - {kind: ServiceAccount, name: provider-azure, namespace: crossplane-system}
---
apiVersion: v1
kind: Namespace
metadata: {name: team-b}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: azure, namespace: team-b}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: azure-token, namespace: team-b}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [azure]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: azure-token, namespace: team-b}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: azure-token}
subjects:
  - {kind: ServiceAccount, name: provider-azure, namespace: crossplane-system}
