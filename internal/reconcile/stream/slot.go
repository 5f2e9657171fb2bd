package stream

import (
	"context"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// ReadSlot reads a slot of the server, in whichever database. It gives nil if there is none of that name.
func (d Database) ReadSlot(ctx context.Context, name ir.Name) (*ir.SlotStatus, error) {
	slots := catalog.Slots{}
	err := d.Read(ctx, func(major ir.Major) []pg.Statement { return []pg.Statement{catalog.ReadSlots(major, slots, name)} })
	return slots[name], err
}

// MeasureSlot is ReadSlot with the slot's distance from the end of the WAL.
func (d Database) MeasureSlot(ctx context.Context, name ir.Name) (*ir.SlotStatus, error) {
	slots := catalog.Slots{}
	err := d.Read(ctx, func(major ir.Major) []pg.Statement { return catalog.MeasureSlots(major, slots, name) })
	return slots[name], err
}

// AwaitIdleSlot waits until no process uses the slot. It gives nil if the slot does not exist by then.
func (d Database) AwaitIdleSlot(ctx context.Context, name ir.Name) (slot *ir.SlotStatus, err error) {
	err = reconcile.Poll(ctx, func() (idle bool, err error) {
		slot, err = d.ReadSlot(ctx, name)
		return slot == nil || slot.PID == 0, err
	})
	return slot, err
}

// AwaitSlotCreation waits until a process is creating the slot in a database of this server. It fails only when ctx ends.
// It uses an extra connection, since the statement that asks for the slot may hold the last one of the pool.
func (d Database) AwaitSlotCreation(ctx context.Context, name, inDatabase ir.Name) error {
	// Most such statements have ended by then, which spares the connection.
	const firstReadAfter = 500 * time.Millisecond
	if err := pg.Sleep(ctx, firstReadAfter); err != nil {
		return err
	}
	extra := d.WithExtraConnection()
	defer extra.Cluster.Close()
	return reconcile.Poll(ctx, func() (bool, error) {
		slot, _ := extra.ReadSlot(ctx, name) // A read that fails is simply repeated.
		return slot != nil && slot.Database == inDatabase && slot.PID != 0 && slot.Position == "", nil
	})
}
