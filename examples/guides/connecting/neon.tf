# The password is in PGPASSWORD.
provider "postgresql" {
  connection_string = "postgresql://shop_owner@ep-quiet-lake-123456.eu-central-1.aws.neon.tech/shop?channel_binding=require"
  sslmode           = "verify-full"
}
