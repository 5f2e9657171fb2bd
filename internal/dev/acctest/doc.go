// Package acctest holds what the acceptance tests share: a fixture that joins a database to a Terraform module,
// assertions on a command's result, and common schemas and configurations.
package acctest
