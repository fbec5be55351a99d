#!/usr/bin/env bash
# Hands an AKS namespace to a team, as the identity in the environment. It is safe to repeat.
set -euo pipefail

usage="usage: grant.sh CLUSTER_ID NAMESPACE GROUP IDENTITY_ID LOCATION SERVICE_ACCOUNT"
[[ $# == 6 ]] || { echo "$usage" >&2; exit 2; }
cluster=$1 namespace=$2 group=$3 identity=$4 location=$5 account=$6

# The people may fetch a kubeconfig, and write to their own namespace.
aztoken group ensure "$group"
aztoken role assign --group "$group" --role "Azure Kubernetes Service Cluster User Role" --scope "$cluster"
aztoken role assign --group "$group" --role "Azure Kubernetes Service RBAC Writer" --scope "$cluster/namespaces/$namespace"

# Their workload gets an identity of its own.
aztoken identity ensure "$identity" --location "$location"
aztoken federate "$identity" --cluster "$cluster" --for "$namespace/$account"
