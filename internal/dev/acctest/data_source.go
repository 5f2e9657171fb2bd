package acctest

// DescribedPublication is what the data source postgresql_publication gives.
type DescribedPublication struct {
	ID          string
	AllTables   bool `json:"all_tables"`
	Tables      []string
	Schemas     []string
	RowFilters  map[string]string   `json:"row_filters"`
	ColumnLists map[string][]string `json:"column_lists"`
	Publish     []string
	ViaRoot     bool `json:"publish_via_partition_root"`
	Owner       string
	Comment     string
	SQL         string
	Consumers   []DescribedConsumer
	Published   []struct {
		Name          string
		Columns       []string
		Filter        *string  `json:"row_filter"`
		FilterColumns []string `json:"filter_columns"`
		Identity      string   `json:"replica_identity"`
		Writable      bool
	} `json:"published_tables"`
}

// DescribedConsumer is one of a DescribedPublication's consumers.
type DescribedConsumer struct {
	Slot              string `json:"slot_name"`
	Active, Confirmed bool
	Application       string `json:"application_name"`
	Address           string `json:"client_address"`
}

// DescribePublications reads every publication of the fixture's database through the data sources, by name.
func DescribePublications(f *Fixture) map[string]DescribedPublication {
	f.T.Helper()
	return Output[map[string]DescribedPublication](f.Config(`
data "postgresql_publications" "all" {}
data "postgresql_publication" "each" {
  for_each = data.postgresql_publications.all.names
  name     = each.key
}
output "all" { value = data.postgresql_publication.each }`).Apply().Quiet(), "all")
}
