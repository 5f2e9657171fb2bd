package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadLargeObjects reads which large objects the database has, which takes no privilege.
func ReadLargeObjects(into *ir.LargeObjects) pg.Statement {
	return pg.Query("SELECT count(*), COALESCE(bit_xor(hashoidextended(oid, 0)), 0) FROM pg_largeobject_metadata", func(row ir.LargeObjects) error {
		*into = row
		return nil
	})
}

// Only a superuser may read pg_largeobject, and lo_get returns at most 1 GB, so each object is read in pieces.
const largeObjectContentQuery = `
WITH RECURSIVE pieces(oid, ending, is_full, digest) AS (
  SELECT oid, 0::int8, true, ''::bytea FROM pg_largeobject_metadata WHERE hashoid(oid) % $1::int = 0
  UNION ALL SELECT oid, ending + length(piece), length(piece) = $3::int, sha256(int8send(oid::int8) || int8send(ending) || piece)
  FROM pieces, lo_get(oid, ending, $3::int) piece WHERE is_full AND ending < $2::int8)
SELECT COALESCE(bit_xor(('x' || encode(digest, 'hex'))::bit(64)::int8), 0) FROM pieces`

// ReadLargeObjectContent hashes about the first bytes of one in so many large objects. Two databases choose the same ones.
func ReadLargeObjectContent(oneIn, bytes int, into *int64, refused func(*pg.Error)) pg.Statement {
	const pieceBytes = 64 << 10
	query := pg.Query(largeObjectContentQuery, func(row struct{ Hash int64 }) error {
		*into = row.Hash
		return nil
	}, pg.Int(oneIn), pg.Int(bytes), pg.Int(pieceBytes))
	query.Refused = refused
	return query
}
