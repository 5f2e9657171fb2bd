provider "postgresql" {
  host         = "10.20.0.3"
  database     = "shop"
  username     = "terraform@my-project.iam"
  sslmode      = "verify-ca" # The certificate does not name the IP address.
  sslrootcert  = "server-ca.pem"
  gcp_iam_auth = true
}
