# A real Kubernetes API server for `make interop`, with the openssl that makes its signing key.

KUBERNETES := target/interop/kubernetes
KUBERNETES_PACKAGES := kubernetes-server=1.34 kubernetes-client=1.34 etcd=3.4 openssl=3

interop: $(KUBERNETES)/installed

$(KUBERNETES)/installed: make/kubernetes.mk
	@command -v micromamba > /dev/null || { \
		echo "micromamba is needed to install kube-apiserver and etcd: get it with your package" \
			"manager, or as the Mamba user guide describes, and put it on PATH" >&2; exit 1; }
	rm -rf $(KUBERNETES)
	micromamba create --yes --quiet --prefix $(abspath $(KUBERNETES)) -c conda-forge $(KUBERNETES_PACKAGES)
	touch $@
