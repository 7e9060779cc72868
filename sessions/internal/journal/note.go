package journal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// A note is what the server leaves beside the output for its successor. Notes alternate
// between two slots, so that a crash while writing one leaves the one before it.
// A slot is a CRC-32 of the rest, a length, a sequence number and the note.
const (
	slotSize       = 64 << 20 // sparse: only written pages exist
	slotHeaderSize = 16
)

// WriteNote replaces the journal's note.
func (j *Journal) WriteNote(note []byte) error {
	if len(note) > slotSize-slotHeaderSize {
		return fmt.Errorf("a note of %d bytes does not fit the journal", len(note))
	}
	if j.nextNote == 0 {
		j.Note()
	}
	head, slot := make([]byte, slotHeaderSize), j.slotOffset(j.nextNote)
	binary.BigEndian.PutUint32(head[4:], uint32(len(note)))
	binary.BigEndian.PutUint64(head[8:], j.nextNote)
	binary.BigEndian.PutUint32(head, crc32.Update(crc32.ChecksumIEEE(head[4:]), crc32.IEEETable, note))
	if _, err := j.file.WriteAt(note, slot+slotHeaderSize); err != nil {
		return err
	}
	if _, err := j.file.WriteAt(head, slot); err != nil {
		return err
	}
	j.nextNote++
	return nil
}

// Note returns the last note that was written whole, or nil.
func (j *Journal) Note() []byte {
	sequence, note := j.readSlot(0)
	if other, otherNote := j.readSlot(1); other > sequence {
		sequence, note = other, otherNote
	}
	j.nextNote = sequence + 1
	return note
}

// readSlot returns sequence number 0 for a slot that is empty or torn.
func (j *Journal) readSlot(index uint64) (sequence uint64, note []byte) {
	var head [slotHeaderSize]byte
	if _, err := j.file.ReadAt(head[:], j.slotOffset(index)); err != nil {
		return 0, nil
	}
	slot := make([]byte, min(slotSize, slotHeaderSize+int(binary.BigEndian.Uint32(head[4:]))))
	if _, err := j.file.ReadAt(slot, j.slotOffset(index)); err != nil {
		return 0, nil
	}
	if binary.BigEndian.Uint32(slot) != crc32.ChecksumIEEE(slot[4:]) {
		return 0, nil
	}
	return binary.BigEndian.Uint64(slot[8:]), slot[slotHeaderSize:]
}

func (j *Journal) slotOffset(sequence uint64) int64 {
	return int64(len(j.mapping)) + int64(sequence%2)*slotSize
}
