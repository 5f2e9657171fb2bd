package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// durationUnits are the units of the server's settings, the largest first.
var durationUnits = []struct {
	name   string
	length time.Duration
}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}, {"ms", time.Millisecond}, {"us", time.Microsecond}}

// parseDuration returns a duration's canonical spelling. For max_retention_duration that is a number of milliseconds,
// which the server requires. For other options it has the largest unit that divides the duration.
func (o Option) parseDuration(text string) (Setting, error) {
	least, _ := parseMilliseconds(string(o.Implied()))
	milliseconds, ok := parseMilliseconds(text)
	if !ok || milliseconds < least || milliseconds > math.MaxInt32 {
		return "", fmt.Errorf(`%q is not a duration from %s to 24 days; write it as "30s", "5min" or "1h", or as a number of milliseconds`, Abridge(text), o.Implied())
	}
	duration := time.Duration(milliseconds) * time.Millisecond
	for _, unit := range durationUnits {
		if o != MaxRetention && duration > 0 && duration%unit.length == 0 {
			return Setting(fmt.Sprintf("%d%s", duration/unit.length, unit.name)), nil
		}
	}
	return Setting(strconv.Itoa(int(milliseconds))), nil
}

// parseMilliseconds reads a duration as a server setting or as a Terraform timeout spells it. The server stores a duration
// as it was typed.
func parseMilliseconds(text string) (float64, bool) {
	text = strings.Trim(text, Spaces)
	if number, ok := parseServerNumber(text); ok {
		return math.RoundToEven(number), true
	}
	for _, unit := range durationUnits {
		digits, hasUnit := strings.CutSuffix(text, unit.name)
		if number, ok := parseServerNumber(strings.TrimRight(digits, Spaces)); hasUnit && ok {
			return math.RoundToEven(number * float64(unit.length) / float64(time.Millisecond)), true
		}
	}
	duration, err := time.ParseDuration(text)
	return float64(duration.Milliseconds()), err == nil
}

// parseServerNumber takes octal and hexadecimal integers too, as the server's settings do.
func parseServerNumber(text string) (float64, bool) {
	if integer, err := strconv.ParseInt(text, 0, 64); err == nil {
		return float64(integer), true
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number)
}
