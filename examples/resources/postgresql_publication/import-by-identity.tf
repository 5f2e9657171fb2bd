import {
  to       = postgresql_publication.eu
  identity = { name = "eu_sales" }
}
