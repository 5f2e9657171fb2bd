variable "compare" { default = false }

data "postgresql_subscription_comparison" "upgrade" {
  provider = postgresql.new
  count    = var.compare ? 1 : 0

  subscription = postgresql_subscription.upgrade.name
  publisher    = "old"

  lifecycle {
    postcondition {
      condition     = self.equal
      error_message = self.summary
    }
  }
}
