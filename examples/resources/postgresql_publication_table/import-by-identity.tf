import {
  to       = postgresql_publication_table.orders
  identity = { publication = "shared", table = "sales.orders" }
}
