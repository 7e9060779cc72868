// Package wake tells a goroutine that it has something to look at.
package wake

// Up wakes whoever waits on c, which has room for one wake-up. It never waits itself.
func Up(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
