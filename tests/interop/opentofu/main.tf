# Nothing here names an identity: `aztoken exec` supplies it.

terraform {
  required_providers {
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm" }
    azuread = { source = "registry.terraform.io/hashicorp/azuread" }
  }
}

provider "azurerm" {
  features {}
  resource_provider_registrations = "none"
}

data "azurerm_client_config" "this" {}
data "azuread_client_config" "this" {}

data "azurerm_resource_group" "first" {
  name = "emulator"
}

data "azuread_domains" "first" {}

output "seen" {
  value = {
    azurerm  = data.azurerm_client_config.this
    azuread  = data.azuread_client_config.this
    location = data.azurerm_resource_group.first.location
    domain   = data.azuread_domains.first.domains[0].domain_name
  }
}
