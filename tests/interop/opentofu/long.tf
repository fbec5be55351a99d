# Within one apply, each provider calls its API after each of two pauses.

variable "pause_seconds" {
  type = number
}

resource "terraform_data" "pause" {
  provisioner "local-exec" {
    command = "sleep ${var.pause_seconds}"
  }
}

data "azurerm_resource_group" "second" {
  name       = "emulator"
  depends_on = [terraform_data.pause]
}

data "azuread_domains" "second" {
  depends_on = [terraform_data.pause]
}

resource "terraform_data" "another_pause" {
  depends_on = [data.azurerm_resource_group.second, data.azuread_domains.second]

  provisioner "local-exec" {
    command = "sleep ${var.pause_seconds}"
  }
}

data "azurerm_resource_group" "third" {
  name       = "emulator"
  depends_on = [terraform_data.another_pause]
}

data "azuread_domains" "third" {
  depends_on = [terraform_data.another_pause]
}
