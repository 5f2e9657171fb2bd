// Package version holds the provider's version.
package version

// Current is the version that this source builds. scripts/version reads it from this line.
const Current = "0.3.0"
