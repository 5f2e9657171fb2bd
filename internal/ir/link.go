package ir

// Link is a subscription with both of its ends, as a change will leave it.
type Link struct {
	// Subscription has what the change leaves alone filled in from the server. An option that a new one leaves unset is
	// missing, and Connection is nil if it is not known.
	Subscription *Subscription
	Subscriber   Server
	// Publisher is nil unless it was asked and answered.
	Publisher *Publisher
	// Copied holds the tables that are subscribed now, and whether the first copy of each is done.
	Copied map[TableName]bool
	// Added holds the tables that the change subscribes, as far as they are known. It copies them if CopyData is set.
	Added    []TableName
	CopyData bool
}

// Publisher is what a subscription's publisher says.
type Publisher struct {
	Sent
	Server Server
	// Publications holds all of the database's.
	Publications Names
	// Slot is nil if it does not exist.
	Slot *SlotStatus
}
