package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Surroundings is what makes a remedy fit one resource of one configuration. The checks know none of it.
type Surroundings struct {
	// Servers holds the two ends of the resource's stream, as far as they are known, and PriorServers the state's.
	Servers, PriorServers map[ir.Side]ir.ConnInfo
	// ReadOnly marks the side that move_clients keeps read-only. A resource without a stream, such as a publication, is on the publisher.
	ReadOnly map[ir.Side]bool
	// Reversible marks a resource whose stream may run from "the subscriber" to "the publisher".
	Reversible bool
	// Recopy is the resource's own recopy argument, by the keys as it spells them. PriorRecopy is the state's.
	Recopy, PriorRecopy map[string]string
	// Tables holds the subscribed tables, which take the place of PlaceholderTable.
	Tables []ir.TableName
	// Locate finds the resource's block. It is called only for a remedy that needs that, as it reads files.
	Locate func() Block
}

// Block is what the configuration files show of the resource's block.
type Block struct {
	// Provider is its provider argument, or "" if it has none. File is empty if that is only a placeholder.
	Provider, File string
	// InModule is set unless the block is in the root module.
	InModule bool
	// Address is empty unless it is certain.
	Address string
	// Recopies holds the recopy argument of each subscription in the files.
	Recopies []map[string]string
}

// Complete fits the remedies in a message to the surroundings.
func (s Surroundings) Complete(message string) string {
	paragraphs := strings.Split(message, "\n\n")
	named := s.namedRecopyKeys(paragraphs)
	for i := 1; i < len(paragraphs); i++ {
		code, isCode := strings.CutPrefix(paragraphs[i], codeIndent)
		switch {
		case !isCode:
		case startsAsSQL().MatchString(code):
			if s.isForReadOnlySide(paragraphs[i-1]) && sqlgen.NeedsAllowWrites(code) {
				paragraphs[i] = codeIndent + sqlgen.AllowWrites + "\n" + paragraphs[i]
			}
			paragraphs[i-1] = s.nameServer(paragraphs[i-1])
		case strings.HasPrefix(code, recopyMap):
			paragraphs[i] = codeIndent + s.wholeRecopy(slices.Concat(s.recopyKeys(code), named))
		case addressPlaceholder().MatchString(code):
			paragraphs[i] = codeIndent + s.fillAddress(code)
		case blockHeader().MatchString(paragraphs[i]):
			paragraphs[i] = s.addProvider(paragraphs[i])
		}
	}
	if legend := s.legend(); legend != "" && sideMention().MatchString(message) {
		paragraphs = slices.Insert(paragraphs, 1, legend)
	}
	return strings.Join(paragraphs, "\n\n")
}

var (
	sideMention = ir.LazyRegexp(`\b[Oo]n the (publisher|subscriber)(?:[ ,.:;]|$)`)
	blockHeader = ir.LazyRegexp(`(?m)^    (?:(?:resource|data) "postgresql_.*|import) \{\n`)
	// addressPlaceholder has the placeholder as its first or second group.
	addressPlaceholder = ir.LazyRegexp(`^terraform (?:untaint |apply -replace=)(ADDRESS)$|^(?:terraform import |publications = \[)(\w+\.NAME)\b`)
)

// lastSide gives the last server that a sentence names, which is the one that its SQL is for, and where that name ends.
// The side is empty if it names none.
func lastSide(sentence string) (side ir.Side, end int) {
	mentions := sideMention().FindAllStringSubmatchIndex(sentence, -1)
	if len(mentions) == 0 || strings.HasPrefix(sentence, " ") {
		return "", 0
	}
	last := mentions[len(mentions)-1]
	return ir.Side(sentence[last[2]:last[3]]), last[3]
}

// nameServer puts the address after the server that a sentence's SQL is for.
func (s Surroundings) nameServer(sentence string) string {
	side, end := lastSide(sentence)
	address := s.address(side)
	if address == "" {
		return sentence
	}
	return sentence[:end] + " (" + address + ")" + sentence[end:]
}

// isForReadOnlySide takes a sentence that names no server to be about the resource's own.
func (s Surroundings) isForReadOnlySide(sentence string) bool {
	own := ir.SubscriberSide
	if s.Servers == nil {
		own = ir.PublisherSide
	}
	side, _ := lastSide(sentence)
	return s.ReadOnly[cmp.Or(side, own)]
}

// address is empty for an end that the change moves, since a remedy may then be for the server that it leaves.
func (s Surroundings) address(side ir.Side) string {
	address, prior := describeServer(s.Servers[side]), describeServer(s.PriorServers[side])
	if prior != "" && prior != address {
		return ""
	}
	return address
}

// legend says which server is which, since under a reverse stream the words no longer tell.
func (s Surroundings) legend() string {
	publisher, subscriber := s.address(ir.PublisherSide), s.address(ir.SubscriberSide)
	if !s.Reversible || publisher == "" || subscriber == "" {
		return ""
	}
	return fmt.Sprintf("Whichever way the rows flow, the publisher is %s, and the subscriber is %s.", publisher, subscriber)
}

// describeServer gives nothing for a service, whose address is in a file on the subscriber.
func describeServer(server ir.ConnInfo) string {
	if len(server) == 0 || server["service"] != "" {
		return ""
	}
	address := "host " + cmp.Or(server["host"], server["hostaddr"], "localhost") + ", port " + server.Port()
	if database := server.Database(); database != "" {
		address += ", database " + string(database)
	}
	return ir.OneLine(address)
}

// addProvider gives each block the provider of the resource that the message is about.
func (s Surroundings) addProvider(code string) string {
	var lines []string
	block := s.Locate()
	if block.File == "" {
		lines = append(lines, "# Give it the provider of the resource that this message is about, in the same module. Drop the line if that has none.")
	} else if block.InModule {
		lines = append(lines, "# This belongs in the module of "+ir.OneLine(block.File)+".")
	}
	if block.Provider != "" {
		lines = append(lines, "provider = "+block.Provider)
	}
	if len(lines) == 0 {
		return code
	}
	const indent = codeIndent + "  "
	// The empty line is indented too, so that the block stays one paragraph.
	added := indent + strings.Join(lines, "\n"+indent) + "\n" + codeIndent + "\n"
	return blockHeader().ReplaceAllStringFunc(code, func(header string) string { return header + added })
}

// fillAddress puts the resource's address in place of ADDRESS, or of its own type with the label NAME.
func (s Surroundings) fillAddress(code string) string {
	match := addressPlaceholder().FindStringSubmatch(code)
	address := s.Locate().Address
	resourceType, _, _ := strings.Cut(address, ".")
	if address == "" || match[1] == "" && match[2] != resourceType+".NAME" {
		return code
	}
	return strings.Replace(code, cmp.Or(match[1], match[2]), address, 1)
}
