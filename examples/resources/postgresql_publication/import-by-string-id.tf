import {
  to = postgresql_publication.eu
  id = "eu_sales"
}
