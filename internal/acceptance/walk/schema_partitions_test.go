package walk

import (
	"fmt"
	"slices"
	"strconv"
)

var partitionMigrations = []migrationKind{
	{"create a partition", 4, provable, func(w *schemaWorld, t liveTable) []string {
		if !t.isPartitioned() {
			return nil
		}
		w.createPartition(t.Name, w.newBound())
		return []string{t.Name}
	}},
	{"create a default partition", 1, provable, func(w *schemaWorld, t liveTable) []string {
		if !t.isPartitioned() || slices.ContainsFunc(t.Partitions, func(p livePartition) bool { return p.Region == defaultRegion }) {
			return nil
		}
		w.createPartition(t.Name, "DEFAULT")
		return []string{t.Name}
	}},
	{"attach a partition with rows", 1, mayNeedCopy, func(w *schemaWorld, t liveTable) []string {
		if !t.isPartitioned() {
			return nil
		}
		name, region := "shop."+w.newName("partition"), w.newRegion()
		w.migrate("CREATE TABLE %s (LIKE %s INCLUDING ALL)", name, t.Name)
		filled := t
		filled.Name = name
		w.note("rows of region %d in %s", region, name)
		w.onPublisher.Exec(filled.insertSQL(w.takeRowNumbers(rowsPerWrite), rowsPerWrite, map[string]string{"region": strconv.Itoa(region)}))
		return w.alter(t, "ATTACH PARTITION %s FOR VALUES IN (%d)", name, region)
	}},
	{"drop a partition", 1, mayNeedCopy, func(w *schemaWorld, t liveTable) []string {
		partition, found := w.drawSparePartition(t)
		if !found {
			return nil
		}
		w.migrate("DROP TABLE %s", partition.Name)
		return []string{t.Name}
	}},
	{"detach a partition", 1, mayNeedCopy, func(w *schemaWorld, t liveTable) []string {
		partition, found := w.drawSparePartition(t)
		if !found {
			return nil
		}
		w.alter(t, "DETACH PARTITION %s", partition.Name)
		return []string{t.Name, partition.Name}
	}},
}

func (w *schemaWorld) newRegion() int {
	w.names++
	return w.names
}

func (w *schemaWorld) newBound() string { return fmt.Sprintf("FOR VALUES IN (%d)", w.newRegion()) }

func (w *schemaWorld) createPartition(root, bound string) {
	w.migrate("CREATE TABLE shop.%s PARTITION OF %s %s", w.newName("partition"), root, bound)
}

// drawSparePartition leaves the partition of region 0, so that a table can always take rows.
func (w *schemaWorld) drawSparePartition(t liveTable) (partition livePartition, found bool) {
	spare := where(t.Partitions, func(p livePartition) bool { return p.Region != 0 })
	return pick(w.random, spare...), len(spare) > 0
}
