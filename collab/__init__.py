"""What people do. Each use case takes the site and the acting user, and checks their access."""
