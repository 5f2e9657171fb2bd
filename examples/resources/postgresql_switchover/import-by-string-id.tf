import {
  to = postgresql_switchover.move
  id = "move"
}
