package check

// ServerLost is for a resource that a plan leaves as it is, since its server is a primary that does not answer.
func ServerLost(cause error) Finding {
	return Finding{
		Code: PrimaryUnreachable, Verdict: Warns, Title: "is on a server that does not answer",
		Consequence: "The plan goes on without it, so that a switchover can fail over:", Problem: cause.Error(),
		Remedy: Advise("Bring the server back. If it is gone for good, remove its resources with terraform state rm."),
	}
}
