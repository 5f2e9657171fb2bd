import {
  to = postgresql_publication_table.orders
  id = "shared.sales.orders"
}
