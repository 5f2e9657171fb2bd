# Each plan would read every row, so compare on request: terraform plan -var compare=true
variable "compare" { default = false }

data "postgresql_subscription_comparison" "warehouse" {
  count = var.compare ? 1 : 0

  subscription = "warehouse"
  publisher    = "shop"

  timeouts {
    read = "1h"
  }

  lifecycle {
    postcondition {
      condition     = self.equal
      error_message = "The warehouse does not match the shop.\n${self.summary}"
    }
  }
}
