provider "postgresql" {
  host           = "10.20.0.5"
  database       = "shop"
  username       = "terraform@my-project.iam"
  sslmode        = "require" # No public authority signs its certificate, so the token goes unverified.
  gcp_iam_auth   = true
  gcp_iam_scopes = ["https://www.googleapis.com/auth/alloydb.login"]
}
