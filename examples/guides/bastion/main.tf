provider "postgresql" {
  host     = "db.internal" # Only the bastion has to know this name.
  database = "shop"
  username = "terraform"

  bastion = {
    host        = "bastion.example.com"
    user        = "deploy"
    private_key = "~/.ssh/id_ed25519"
    host_key    = file("bastion_host_key.pub")
  }
}
