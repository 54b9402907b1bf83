"""The two optional pretrained networks: YuNet finds faces in photos, and SFace describes their appearance."""
