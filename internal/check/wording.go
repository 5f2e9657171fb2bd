package check

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

func TableList(tables []ir.TableName) string {
	var names []string
	for _, table := range tables[:min(len(tables), MostListed)] {
		names = append(names, table.String())
	}
	if more := len(tables) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// SomeTables keeps a long list, such as a hypertable's chunks, from filling the message.
func SomeTables(tables []ir.TableName) string {
	const mostNamed = 5
	var names []string
	for _, table := range tables[:min(len(tables), mostNamed)] {
		names = append(names, table.String())
	}
	if more := len(tables) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

func NamedColumns(columns ir.Names) string {
	if len(columns) == 1 {
		return "the column " + columns.String()
	}
	return "the columns " + columns.String()
}

func ShortFilter(filter ir.Expression) string {
	return ir.Abridge(strings.Join(strings.Fields(string(filter)), " "))
}

func ByteSize(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	value, units := float64(bytes)/(1<<10), []string{"KiB", "MiB", "GiB", "TiB"}
	for ; value >= 1<<10 && len(units) > 1; units = units[1:] {
		value /= 1 << 10
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}
