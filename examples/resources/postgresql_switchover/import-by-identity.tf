import {
  to       = postgresql_switchover.move
  identity = { subscription = "move" }
}
