import {
  to = postgresql_replica_identity_policy.keyless
  id = "keyless"
}
