data "postgresql_publications" "all" {
  managed = ["orders"]
}

output "strays" {
  value = data.postgresql_publications.all.unmanaged
}
