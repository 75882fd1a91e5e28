title: Programs from a user's installation
stages: []
