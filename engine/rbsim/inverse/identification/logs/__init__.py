"""Reading logs of joint positions and efforts."""
