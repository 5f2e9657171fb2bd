//go:build !race

package tfcli

// raceDetector is true when this process was built with -race.
const raceDetector = false
