# The server's settings that can change while it runs.
frontend.enableServerVersionCheck:
  - value: false
# The default makes each activity wait for the next poll.
history.transferProcessorMaxPollRPS:
  - value: 1000
