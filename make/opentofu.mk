# OpenTofu and the unmodified azurerm and azuread providers, for `make interop`.

OPENTOFU := target/interop/opentofu
OPENTOFU_PACKAGES := opentofu=1.11 terraform-provider-azurerm=4.74 terraform-provider-azuread=3.8

interop: $(OPENTOFU)/installed

$(OPENTOFU)/installed: make/opentofu.mk
	@command -v micromamba > /dev/null || { \
		echo "micromamba is needed to install OpenTofu and its providers: get it with your package" \
			"manager, or as the Mamba user guide describes, and put it on PATH" >&2; exit 1; }
	rm -rf $(OPENTOFU)
	micromamba create --yes --quiet --prefix $(abspath $(OPENTOFU)) -c conda-forge $(OPENTOFU_PACKAGES)
	touch $@
