provider "postgresql" {
  host                = "shop.postgres.database.azure.com"
  database            = "shop"
  username            = "terraform" # The Entra user, group or identity, in its own letter case.
  sslmode             = "verify-full"
  azure_identity_auth = true
}
